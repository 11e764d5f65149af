"""The Plans page, on which plans are written and launched."""
