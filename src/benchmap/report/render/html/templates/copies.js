// The buttons that copy a table or a figure's LaTeX, or save a figure.

// The data is unpacked at once, since a browser allows copying only just after a click.
const unpacked = (() => {
  const packed = atob(document.getElementById("packed").textContent);
  const bytes = Uint8Array.from(packed, (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
})();

// A page that is served by plain HTTP has no `navigator.clipboard`.
function copyByCommand(text) {
  const fill = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", fill);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", fill);
  return isCopied;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return copyByCommand(text);
  }
}

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const { copy: name, format } = button.dataset;
    const isCopied = await copy((await unpacked).copies[name][format]);
    for (const each of document.querySelectorAll(".take output")) each.value = "";
    const said = isCopied ? `${format} copied.` : "The browser refused to copy.";
    button.parentNode.querySelector("output").value = said;
  });
}

// A figure's SVG is in the page only once, as its picture.
for (const link of document.querySelectorAll("figure:has(img) [download$='.svg']")) {
  link.href = link.closest("figure").querySelector("img").src;
}
