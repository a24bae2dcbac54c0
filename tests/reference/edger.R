# Usage: Rscript edger.R COUNTS.csv SMALLEST_GROUP GENES.txt OUT.csv
# Prints the genes that filterByExpr keeps, and normalises and logs the listed ones.
suppressMessages(library(edgeR))
arguments <- commandArgs(trailingOnly = TRUE)
counts <- DGEList(as.matrix(read.csv(arguments[1], row.names = 1)))
smallest <- as.integer(arguments[2])
group <- rep(1:2, c(smallest, ncol(counts) - smallest))
writeLines(rownames(counts)[filterByExpr(counts, group = group)])
counts <- counts[readLines(arguments[3]), , keep.lib.sizes = FALSE]
write.csv(cpm(calcNormFactors(counts), log = TRUE), arguments[4])
