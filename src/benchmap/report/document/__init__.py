"""The document model. Its text is plain: only the renderers escape it."""
