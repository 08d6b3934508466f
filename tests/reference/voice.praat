# Prints the 26 measures of Praat's voice report for every WAV file in a folder, as CSV rows.
#
#     praat_nogui --run tests/reference/voice.praat /absolute/folder

form Voice report
    sentence Folder
endform

procedure cell: .label$, .scale
    .value = extractNumber (report$, .label$) * .scale
    appendInfo: ",", if .value = undefined then "" else string$ (.value) fi
endproc

files$# = fileNames$# (folder$ + "/*.wav")
for file to size (files$#)
    sound = Read from file: folder$ + "/" + files$# [file]
    pitch = To Pitch (cc): 0, 75, 15, "no", 0.03, 0.45, 0.01, 0.35, 0.14, 600
    plusObject: sound
    pulses = To PointProcess (cc)
    plusObject: sound, pitch
    report$ = Voice report: 0, 0, 75, 600, 1.3, 1.6, 0.03, 0.45
    removeObject: sound, pitch, pulses

    appendInfo: files$# [file]
    @cell: "Jitter (local):", 100
    @cell: "Jitter (local, absolute):", 1
    @cell: "Jitter (rap):", 100
    @cell: "Jitter (ppq5):", 100
    @cell: "Jitter (ddp):", 100
    @cell: "Shimmer (local):", 100
    @cell: "Shimmer (local, dB):", 1
    @cell: "Shimmer (apq3):", 100
    @cell: "Shimmer (apq5):", 100
    @cell: "Shimmer (apq11):", 100
    @cell: "Shimmer (dda):", 100
    @cell: "Mean autocorrelation:", 1
    @cell: "Mean noise-to-harmonics ratio:", 1
    @cell: "Mean harmonics-to-noise ratio:", 1
    @cell: "Median pitch:", 1
    @cell: "Mean pitch:", 1
    @cell: "Standard deviation:", 1
    @cell: "Minimum pitch:", 1
    @cell: "Maximum pitch:", 1
    @cell: "Number of pulses:", 1
    @cell: "Number of periods:", 1
    @cell: "Mean period:", 1
    @cell: "Standard deviation of period:", 1
    @cell: "Fraction of locally unvoiced frames:", 100
    @cell: "Number of voice breaks:", 1
    @cell: "Degree of voice breaks:", 100
    appendInfoLine: ""
endfor
