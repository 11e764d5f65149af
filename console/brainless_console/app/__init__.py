"""The Textual app. It is a viewer: runs belong to their supervisors, and go on when it closes."""
