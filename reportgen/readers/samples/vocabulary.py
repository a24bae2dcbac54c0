"""What headings and labels commonly mean.

No such list is complete, so these only back up what the values and the layout show. Nothing
private is let through because a heading is missing here.
"""

import re

from reportgen.levels import fold


def words_of(text: str) -> str:
    """Return a heading or label as lower-case words: "Factor Value[cellType]" as "cell type"."""
    if wrapped := re.fullmatch(r"(?i)(characteristics|factor ?value|comment) ?\[(.*)\].*", text):
        text = wrapped[2]
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.removesuffix(":ch1"))
    return " ".join(re.findall(r"[^\W_]+", fold(spaced)))


def _holding(words: str) -> re.Pattern[str]:
    return re.compile(rf"(.* )?({words})( .*)?")


def _ending_in(words: str) -> re.Pattern[str]:
    return re.compile(rf"(.* )?({words}){_NUMBER}")


# Each pattern is matched in full against `words_of` a heading.
_NUMBER = r"( ?(id|identifier|no|nr|num|number|code|name|barcode|tag|\d))?"
PERSON = re.compile(
    r"(patient|subject|subj|donor|individual|participant|person|pt|volunteer|pair|paciente"
    rf"|paziente|proband|spender|donneur|пациент|患者){_NUMBER}"
    r"|(.* )?(patient|subject|donor|individual|participant|case)( submitter)? (id|barcode)"
    r"|mrn|(nhs|hospital|(medical )?record) ?(id|no|nr|number)"
)
ANIMAL = re.compile(rf"(animal|mouse|mice|rat|pig|cow|dog|monkey|macaque|fish|ear){_NUMBER}")
PRIVATE = _holding(
    r"(first|last|full|sur|fore|family|given) ?name|mrn|ssn|initials|(tele)?phone|e ?mail"
    r"|address|post ?code|zip( ?code)?"
)
IDENTIFIER = re.compile(
    r"(.* )?(id|identifier|barcode|accession|uuid|no|nr|index|code|name)|datastore .*"
)
LIBRARY_TAG = _holding(r"index\d?|i[57]|adapter|well|position")
TEXT = re.compile(r"(.* )?(notes?|comments?|remarks?)")
DATE = _holding(r"(birth)?date|dob|timestamp")
PATH = re.compile(r"(.+ )?(dir|directory|folder|file ?(name|path)?|url)|.+ path")
REPLICATE = _ending_in(r"(bio|tech)?(rep|repl|replicate)|repeat|replica|replikat|réplicat")
CODED = _ending_in(r"cluster|group|site")
HOUSING = _ending_in(r"cage|litter|tank|pen|clutch|well|tray|pot|block")

STAFF = _ending_in("operator|technician")
_STEP = r"scan\w*|hyb\w*|seq|sequencing|prep\w*|extraction|isolation|processing|library|run|array"
BATCH = re.compile(
    rf"(.* )?\w*batch{_NUMBER}|batch \w+|date|datum|fecha|lote?|lotto|charge|партия|批次|バッチ"
    r"|(.* )?(data ?set|plate|lane|flow ?cell|slide|run|lab|laboratory|cent(er|re)|platform"
    rf"|instrument( model)?|sequencer|scanner){_NUMBER}|{STAFF.pattern}"
    rf"|(bead ?|sentrix ?)?chip{_NUMBER}|sentrix{_NUMBER}|(tmt ?)?plex|read length|avg spot len"
    rf"|(.* )?({_STEP}) ?(date|day|kit|round|pool|layout|type|protocol|method|selection)"
    rf"|(date|day) of ({_STEP})|library prep\w*"
)
# These may explain a cluster, but are not allowed for unasked: they may carry biology too.
TECHNICAL = re.compile(
    r"site|tss|(.* )?(source|study|collection) ?site|(run|injection) order"
    r"|(.* )?(rine?|rqn|dv200|rna integrity|(total|mapped) reads|library size)( .*)?|bases|bytes"
)

TIME = _holding(r"time ?(point)?|(minute|hour|day|week|month)s?|hrs?|hpi|dpi|zeit|tiempo|temps")
DOSE = _holding(r"dos(e|age|is)|conc(entration)?|temp(erature)?")
SEX = _holding("sex|gender")
GENOTYPE = _holding(r"\w*genot[yi]p\w*|alleles?|strain|mutation|variant|snp|rs\d+")
DESIGN = _holding(
    r"groups?|condition|treat\w*|arm|drug|compound|agent|diet|stimul\w*|infection|disease"
    r"|diagnosis|class|label|phenotype|tissue|organ|region|lineage|(sub)?type|subgroup|stage|grade"
    r"|status|state|cluster|cell ?(type|line)|s[hi] ?rna|construct|antibody|fraction"
)
INTERVENTION = _holding(r"treatment|treated|drug|compound|agent|diet|stimul\w*|ko|kd|knock\w*")

# These are matched in full against `words_of` a label.
ONE_SAMPLE = re.compile(r"sam[ned][a-z]?\d+|[sed]r[sx]\d+|gsm\d+")  # accessions, unlike a run's
SEX_LABEL = re.compile(r"[fmwмж男女]|(fe)?male|(wo)?man")
BASES = re.compile(r"[acgt ]{6,}")
UNTREATED = _holding(
    r"un ?(treated|stim\w*|infected|induced|exposed)|vehicle|veh|dmso|pbs|saline|etoh|mock|sham"
    r"|wt|wild ?type|scr|scrambled?|(s[hig]) ?(nt|nc|scr|ctrl|ctl|control|luc|gfp)|non ?targeting"
    r"|empty( vector)?|parental|igg|chow|normoxia|unbehandelt"
)
CONTROL = _holding(
    r"(control|ctrl|ctl|ctr|cntrl)s?\d*|kontrolle|t[ée]moin|contr[ôo]le|controllo|контроль"
    r"|对照组?|対照|normal|healthy|placebo|reference|before|pre|non \w+"
)
WEAK_CONTROL = re.compile(
    r"con|cont|nt|nc|ev|ut|gfp|none|neg|negative|false|no|minus|off|fl fl|flox flox|input"
    r"|(day |d|t)?0\D*"
)
FIRST_STAGE = _holding(r"virgin|na[iï]ve|baseline|resting|young|undifferentiated")
TIME_LABEL = re.compile(r"\d+( \d+)? ?(min|h|hr|hour|d|day|w|wk|week)s?|(day|week) ?\d+")
BATCH_LABEL = re.compile(
    r"(batch|run|lane|plate|flow ?cell|exp|experiment) ?(\d+|[a-z])|l00\d"
    r"|(single|paired)( ?(end|read)(ed|s)?)|(hi|nova|next|mi) ?seq.*|illumina .*"
)
