"""How rows and components lie in memory.

Rows come in blocks of `BLOCK`, column by column: (blocks, d measures + c categories, BLOCK). A missing measure is NaN.
A category holds its level's number, or -1. Their tags, (blocks, 2, BLOCK), are
each row's WEIGHT (0 pads the last block) and the number of its PATTERN of missing measures (0 for none). Tags can have
fewer blocks than the rows: they then line up at the end, and their first block stands for all before it.

Everything about the components is a table with one line each: a few scalars, then d values from `MEAN` on, then
d x width values for the spread (width is d, or 1 for variances alone), then one value for each level.

| Table      | SHARE           | PULL   | DOF           | mean      | spread                  | levels      |
|------------|-----------------|--------|---------------|-----------|-------------------------|-------------|
| parameters | share           |        | dof           | mean      | covariance              | probability |
| terms      | log of constant |        | dof           | mean      | inverse Cholesky factor | its log     |
| statistics | sum r           | sum ru | sum r(ln u-u) | sum ru c  | sum ru c c'             | sum r       |
| moments    | sum r           |        | log dof       | mean      | unconstrained           | sum r       |

Here r is weight x responsibility, u is the Student-t weight (1 otherwise) and c is a row less the current mean.
"""

BLOCK = 128
NOTHING = 1e-17  # of a sum: adding less would be lost in rounding
WEIGHT, PATTERN = 0, 1
SHARE, PULL, DOF = 0, 1, 2
LIKELIHOOD, DOUBT = 3, 4  # in the statistics' first line: the log-likelihood, and the sum of -log max responsibility
MEAN = 5

GAUSSIAN, STUDENT, BAYESIAN = 0, 1, 2
IDENTITY, EQUAL, VARIABLE = 0, 1, 2  # the letters I, E and V of a structure's code
