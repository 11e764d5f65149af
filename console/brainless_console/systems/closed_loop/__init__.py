"""The animation of a closed-loop trial, and the pictures of each task's world."""
