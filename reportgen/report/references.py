"""Every paper that the methods cite."""

_REFERENCES = {
    "Ashburner et al. 2000": (
        "Ashburner M, et al. (2000). Gene Ontology: tool for the unification of biology. Nat "
        "Genet 25:25–29."
    ),
    "Barber and Candès 2015": (
        "Barber RF, Candès EJ (2015). Controlling the false discovery rate via knockoffs. Ann "
        "Stat 43:2055–2085."
    ),
    "Benjamini and Hochberg 1995": (
        "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and "
        "powerful approach to multiple testing. J R Stat Soc B 57:289–300."
    ),
    "Benjamini and Yekutieli 2001": (
        "Benjamini Y, Yekutieli D (2001). The control of the false discovery rate in multiple "
        "testing under dependency. Ann Stat 29:1165–1188."
    ),
    "Chen and Wang 2020": (
        "Chen Y, Wang X (2020). miRDB: an online database for prediction of functional microRNA "
        "targets. Nucleic Acids Res 48:D127–D131."
    ),
    "Cox 1972": ("Cox DR (1972). Regression models and life-tables. J R Stat Soc B 34:187–220."),
    "Daniels 1954": (
        "Daniels HE (1954). Saddlepoint approximations in statistics. Ann Math Stat 25:631–650."
    ),
    "Gene Ontology Consortium 2023": (
        "The Gene Ontology Consortium (2023). The Gene Ontology knowledgebase in 2023. Genetics "
        "224:iyad031."
    ),
    "Gillespie et al. 2022": (
        "Gillespie M, et al. (2022). The Reactome pathway knowledgebase 2022. Nucleic Acids Res "
        "50:D687–D692."
    ),
    "Goeman and Bühlmann 2007": (
        "Goeman JJ, Bühlmann P (2007). Analyzing gene expression data in terms of gene sets: "
        "methodological issues. Bioinformatics 23:980–987."
    ),
    "Grambsch and Therneau 1994": (
        "Grambsch PM, Therneau TM (1994). Proportional hazards tests and diagnostics based on "
        "weighted residuals. Biometrika 81:515–526."
    ),
    "Henegar et al. 2006": (
        "Henegar C, Cancello R, Rome S, Vidal H, Clément K, Zucker JD (2006). Clustering "
        "biological annotations and gene expression data to identify putatively co-regulated "
        "biological processes. J Bioinform Comput Biol 4:833–852."
    ),
    "Hennig 2007": (
        "Hennig C (2007). Cluster-wise assessment of cluster stability. Comput Stat Data Anal "
        "52:258–271."
    ),
    "Hommel 1988": (
        "Hommel G (1988). A stagewise rejective multiple test procedure based on a modified "
        "Bonferroni test. Biometrika 75:383–386."
    ),
    "Hosack et al. 2003": (
        "Hosack DA, Dennis G, Sherman BT, Lane HC, Lempicki RA (2003). Identifying biological "
        "themes within lists of genes with EASE. Genome Biol 4:R70."
    ),
    "Kolmykov et al. 2021": (
        "Kolmykov S, et al. (2021). GTRD: an integrated view of transcription regulation. Nucleic "
        "Acids Res 49:D104–D111."
    ),
    "Krushevskaya et al. 2009": (
        "Krushevskaya D, Peterson H, Reimand J, Kull M, Vilo J (2009). VisHiC: hierarchical "
        "functional enrichment analysis of microarray data. Nucleic Acids Res 37:W587–W592."
    ),
    "Langsrud 2005": ("Langsrud Ø (2005). Rotation tests. Stat Comput 15:53–60."),
    "Law et al. 2014": (
        "Law CW, Chen Y, Shi W, Smyth GK (2014). voom: precision weights unlock linear model "
        "analysis tools for RNA-seq read counts. Genome Biol 15:R29."
    ),
    "Liberzon et al. 2015": (
        "Liberzon A, et al. (2015). The Molecular Signatures Database hallmark gene set "
        "collection. Cell Syst 1:417–425."
    ),
    "Liu et al. 2008": (
        "Liu Y, Hayes DN, Nobel A, Marron JS (2008). Statistical significance of clustering for "
        "high-dimension, low-sample size data. J Am Stat Assoc 103:1281–1293."
    ),
    "Martens et al. 2021": (
        "Martens M, et al. (2021). WikiPathways: connecting communities. Nucleic Acids Res "
        "49:D613–D621."
    ),
    "Meinshausen 2008": (
        "Meinshausen N (2008). Hierarchical testing of variable importance. Biometrika 95:265–278."
    ),
    "Montaner et al. 2009": (
        "Montaner D, Minguez P, Al-Shahrour F, Dopazo J (2009). Gene set internal coherence in "
        "the context of functional profiling. BMC Genomics 10:197."
    ),
    "Ptitsyn et al. 2006": (
        "Ptitsyn A, et al. (2006). Unsupervised clustering of gene expression data points at "
        "hypoxia as possible trigger for metabolic syndrome. BMC Genomics 7:318."
    ),
    "Robinson and Oshlack 2010": (
        "Robinson MD, Oshlack A (2010). A scaling normalization method for differential "
        "expression analysis of RNA-seq data. Genome Biol 11:R25."
    ),
    "Rousseeuw 1984": (
        "Rousseeuw PJ (1984). Least median of squares regression. J Am Stat Assoc 79:871-880."
    ),
    "Rousseeuw 1987": (
        "Rousseeuw PJ (1987). Silhouettes: a graphical aid to the interpretation and validation "
        "of cluster analysis. J Comput Appl Math 20:53–65."
    ),
    "Seabold and Perktold 2010": (
        "Seabold S, Perktold J (2010). Statsmodels: econometric and statistical modeling with "
        "Python. Proc 9th Python in Science Conf, 92–96."
    ),
    "Smyth 2004": (
        "Smyth GK (2004). Linear models and empirical Bayes methods for assessing differential "
        "expression in microarray experiments. Stat Appl Genet Mol Biol 3:Article 3."
    ),
    "Smyth et al. 2005": (
        "Smyth GK, Michaud J, Scott HS (2005). Use of within-array replicate spots for assessing "
        "differential expression in microarray experiments. Bioinformatics 21:2067–2075."
    ),
    "Soneson et al. 2015": (
        "Soneson C, Love MI, Robinson MD (2015). Differential analyses for RNA-seq: "
        "transcript-level estimates improve gene-level inferences. F1000Research 4:1521."
    ),
    "Storey et al. 2004": (
        "Storey JD, Taylor JE, Siegmund D (2004). Strong control, conservative point estimation "
        "and simultaneous conservative consistency of false discovery rates: a unified approach. "
        "J R Stat Soc B 66:187–205."
    ),
    "Strasser and Weber 1999": (
        "Strasser H, Weber C (1999). On the asymptotic theory of permutation statistics. Math "
        "Methods Stat 8:220–250."
    ),
    "Subramanian et al. 2005": (
        "Subramanian A, et al. (2005). Gene set enrichment analysis: a knowledge-based approach "
        "for interpreting genome-wide expression profiles. PNAS 102:15545–15550."
    ),
    "Westfall and Young 1993": (
        "Westfall PH, Young SS (1993). Resampling-Based Multiple Testing: Examples and Methods "
        "for p-Value Adjustment. Wiley, New York."
    ),
    "Wilson 2019": (
        "Wilson DJ (2019). The harmonic mean p-value for combining dependent tests. PNAS "
        "116:1195–1200."
    ),
    "Xie et al. 2005": (
        "Xie X, et al. (2005). Systematic discovery of regulatory motifs in human promoters and "
        "3′ UTRs by comparison of several mammals. Nature 434:338–345."
    ),
    "Yates et al. 2021": (
        "Yates B, Gray KA, Jones TEM, Bruford EA (2021). Updates to HCOP: the HGNC comparison of "
        "orthology predictions tool. Brief Bioinform 22:bbab155."
    ),
}


def cited_in(methods: str) -> list[str]:
    """Return the reference of each citation in a text, in alphabetical order."""
    return [reference for citation, reference in _REFERENCES.items() if citation in methods]
