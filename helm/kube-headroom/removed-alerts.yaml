# Alerts of earlier releases. Values that still name one are refused with its upgrade step.
KubeHeadroomKubeletsLost: Move its settings to KubeHeadroomKubeletsUnreadable, which now covers it and has no threshold.
KubeHeadroomMemoryPressureCritical: Move its settings to KubeHeadroomEvictionImminent, whose threshold is seconds left.
KubeHeadroomKubeletSilentAfterPressure: Move its settings to KubeHeadroomEvictionImminent, whose threshold is seconds left.
KubeHeadroomEvictionThresholdMet: Move its settings to KubeHeadroomEvictionImminent, whose threshold is seconds left.
KubeHeadroomMemoryEvictionPredicted: Move its settings to KubeHeadroomMemoryPressureHigh, whose threshold is a level.
KubeHeadroomSystemAboveReserveUnderPressure: Move its settings to KubeHeadroomMemoryPressureHigh, whose threshold is a level.
KubeHeadroomDiskEvictionPredicted: Move its settings to KubeHeadroomDiskHeadroomLow, whose threshold is a level.
