# Whatever fits or generates waits for this, if the study seals datasets.
SEALED = MAIN.only_with("seal", STUDY / "ledger/sealed.csv")


rule ledger_seal:
    """Fix the sealed datasets in the ledger, or find them there."""
    input:
        listing=STUDY / "datasets/index.csv",
        drawn=MAIN.main_first("ledger/sealed.csv"),
        settings=RUN.settings("seal"),
    output:
        sealed=STUDY / "ledger/sealed.csv",
    log:
        STUDY / "logs/ledger_seal.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/ledger_seal.py"


rule ledger_looks:
    """Copy the ledger for the audit, once the study and its ablations and sweeps have taken their looks."""
    input:
        expand(STUDY / "compare/scores.csv", study=["", *MAIN.ablations]),
        expand(STUDY / "evaluate/scores.csv", study=["", *MAIN.others]),
        settings=RUN.settings_of_all("ledger"),
    output:
        f"{MAIN.folder}/ledger/looks.csv",
    log:
        f"{MAIN.folder}/logs/ledger_looks.log",
    localrule: True
    conda:
        "../envs/benchmap.yaml"
    script:
        "../../scripts/ledger_looks.py"


rule ledger:
    input:
        expand(rules.ledger_seal.output, study="") if MAIN.has("seal") else [],
        rules.ledger_looks.output if MAIN.has("ledger") else [],
