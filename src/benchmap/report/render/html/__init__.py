"""The document as one offline web page."""
