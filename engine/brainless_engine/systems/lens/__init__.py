"""The dendritic lens: a patch of a picture feeds four leaky branches, and the input then stops."""
