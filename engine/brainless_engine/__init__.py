"""Plans, systems, runs and analysis for paired experiments. Nothing here prints or draws."""
