"""The renderers. They know the document model, and nothing about the study."""
