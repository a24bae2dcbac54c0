# limma's answers for designed experiments. Usage: Rscript designs.R FOLDER
#
# FOLDER holds models.json and, for each model, NAME.bin (genes x samples, doubles, by row) and
# NAME.tsv (its samples). A model gives its formula and the pattern of its tested coefficients; or
# a contrast. With `voom`, the values are counts and the table has their library sizes as `size`.
# With `block`, that column marks correlated samples. Written against limma 3.54.
suppressMessages({ library(limma); library(jsonlite); library(splines) })
setwd(commandArgs(trailingOnly = TRUE)[1])
models <- fromJSON("models.json", simplifyDataFrame = FALSE)

for (name in names(models)) {
  model <- models[[name]]
  samples <- read.delim(paste0(name, ".tsv"), stringsAsFactors = TRUE)
  file <- paste0(name, ".bin")
  y <- matrix(readBin(file, "double", file.size(file) / 8), ncol = nrow(samples), byrow = TRUE)
  design <- model.matrix(as.formula(model$formula), samples)
  voomed <- isTRUE(model$voom)
  if (voomed) y <- voom(y, design, lib.size = samples$size)
  block <- NULL
  correlation <- NA
  if (!is.null(model$block)) {
    block <- samples[[model$block]]
    correlation <- duplicateCorrelation(y, design, block = block)$consensus
  }
  fit <- lmFit(y, design, block = block, correlation = correlation)
  tested <- 1
  if (is.null(model$contrast)) {
    tested <- grep(model$tested, colnames(design))
  } else {
    colnames(design) <- colnames(fit$coefficients) <- make.names(colnames(design))
    fit <- contrasts.fit(fit, makeContrasts(contrasts = model$contrast, levels = design))
  }
  fit <- eBayes(fit, trend = !voomed)
  genes <- topTable(fit, coef = tested, number = Inf, sort.by = "none")
  if (voomed && length(tested) > 1) {
    # limma's F takes the coefficients to correlate as they would without weights. This is exact.
    squares <- function(fit) fit$sigma^2 * fit$df.residual
    genes$F <- (squares(lmFit(y, design[, -tested])) - squares(fit)) / length(tested) / fit$s2.post
    genes$adj.P.Val <- p.adjust(pf(genes$F, length(tested), fit$df.total, lower.tail = FALSE), "BH")
  }
  write.csv(cbind(genes, correlation), paste0(name, ".csv"), row.names = FALSE)
}
