# Rscript tximport.R MAP OUT TYPE=FOLDER ...: length-scaled counts of genes, to OUT/TYPE.tsv
arguments <- commandArgs(TRUE)
map <- read.delim(arguments[1], header = FALSE)
for (pair in strsplit(arguments[-(1:2)], "=")) {
  files <- list.files(pair[2], recursive = TRUE, full.names = TRUE)
  found <- tximport::tximport(
    files, type = pair[1], tx2gene = map[1:2], countsFromAbundance = "lengthScaledTPM",
    dropInfReps = TRUE, importer = read.delim
  )
  write.table(found$counts, file.path(arguments[2], paste0(pair[1], ".tsv")), sep = "\t")
}
