# Usage: Rscript prepare_limma.R ubilength|pasilla FOLDER OUT.csv
# Each study as limma's user guide would analyse it, from its own files and with its usual filter.
suppressMessages(library(edgeR))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[2], name)
if (arguments[1] == "ubilength") {
  proteins <- read.delim(path("proteinGroups.txt.gz"), quote = "")
  flags <- proteins[c("Reverse", "Potential.contaminant", "Only.identified.by.site")]
  proteins <- proteins[rowSums(flags == "+", na.rm = TRUE) == 0, ]
  samples <- read.delim(path("design.txt"))
  values <- as.matrix(proteins[paste0("LFQ.intensity.", samples$label)])
  rownames(values) <- proteins$Protein.IDs
  values[values == 0] <- NA
  values <- log2(values[rowSums(!is.na(values)) >= 3, ])
  two <- samples$condition %in% c("Ctrl", "Ubi6")
  values <- values[rowSums(!is.na(values[, two])) > 0, two]
  fit <- suppressWarnings(lmFit(values, model.matrix(~ condition, samples[two, ])))[, 2]
} else {
  counts <- as.matrix(read.delim(path("counts.tsv.gz"), row.names = 1))
  samples <- read.delim(path("samples.tsv"))
  counts <- DGEList(counts[, sub("fb$", "", samples$ID)])
  design <- model.matrix(~ type + I(condition == "treated"), samples)
  counts <- calcNormFactors(counts[filterByExpr(counts, design), , keep.lib.sizes = FALSE])
  fit <- contrasts.fit(lmFit(cpm(counts, log = TRUE), design), c(0, 0, 1))
}
write.csv(topTable(eBayes(fit, trend = TRUE), number = Inf), arguments[3])
