"""The views of a PDNE run."""

FIRST = (
    "agreement",
    "signs",
    "roles",
    "evolution",
    "prediction",
    "amplitude",
    "lesions",
    "activity",
    "gains",
    "network",
)
