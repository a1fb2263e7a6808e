"""The size limits of built-ins, shared by their declarations and their code. Imports no numerical library."""

# A learner with a matrix over all pairs of features.
MAX_QUADRATIC_FEATURES = 10_000
# A selector with a distance for every pair of rows, which takes 3.2 GB at this size.
MAX_NEIGHBOURHOOD_ROWS = 20_000
# A selector that scores the smallest class against the rest. The OFSC paper's data has up to this many classes.
MAX_MINORITY_CLASSES = 11
# A selector that expands every sparse column. It takes minutes at this number of rows times columns.
MAX_EXPANDED_CELLS = 2_000_000_000
# The same for a selector that can take hours at this size, which is that of the largest dense file.
MAX_SLOW_EXPANDED_CELLS = 500_000_000
