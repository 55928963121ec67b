"""The panel: one additive model of the few columns that are needed. See docs/panel.md."""
