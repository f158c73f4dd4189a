"""The field's data sets of real people, Human3.6M and MPI-INF-3DHP: reading them, training on them, scoring on them."""
