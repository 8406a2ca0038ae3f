# Alerts of earlier releases. Values that still name one are refused with its upgrade step.
KubeHeadroomKubeletsLost: Move its settings to KubeHeadroomKubeletsUnreadable, which now covers it and has no threshold.
