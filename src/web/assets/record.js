// Records from the microphone straight to a WAV, since a phone's own recorder compresses the sound.
// This file is also loaded as the audio worklet that hands over the samples.

function wav(samples, rate) {
  const view = new DataView(new ArrayBuffer(44 + 2 * samples.length));
  const text = (at, word) => [...word].forEach((letter, i) => view.setUint8(at + i, letter.charCodeAt(0)));
  text(0, "RIFF");
  text(8, "WAVEfmt ");
  text(36, "data");
  // The sizes, and 16-bit mono PCM.
  const fields = { 4: view.byteLength - 8, 16: 16, 20: 0x10001, 24: rate, 28: 2 * rate, 32: 0x100002, 40: 2 * samples.length };
  for (const [at, value] of Object.entries(fields)) view.setUint32(at, value, true);
  samples.forEach((sample, i) => view.setInt16(44 + 2 * i, 32767 * Math.max(-1, Math.min(1, sample)), true));
  return new File([view], "recording.wav");
}

async function record(seconds, tell) {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const context = new AudioContext();
  const microphone = await navigator.mediaDevices.getUserMedia({ audio });
  try {
    await context.audioWorklet.addModule("/record.js");
    const tap = new AudioWorkletNode(context, "tap", { numberOfOutputs: 0 });
    context.createMediaStreamSource(microphone).connect(tap);
    const samples = [];
    await new Promise((done) => {
      tap.port.onmessage = ({ data }) => {
        samples.push(...data);
        const left = seconds - samples.length / context.sampleRate;
        left > 0 ? tell(`Recording: ${Math.ceil(left)}`) : done();
      };
    });
    return wav(samples, context.sampleRate);
  } finally {
    microphone.getTracks().forEach((track) => track.stop());
    context.close();
  }
}

if (typeof document === "undefined") {
  registerProcessor("tap", class extends AudioWorkletProcessor {
    process([[channel]]) {
      if (channel) this.port.postMessage(channel);
      return true;
    }
  });
} else {
  if (document.getElementById("measuring")) setTimeout(() => location.reload(), 1500);
  for (const button of document.querySelectorAll("[data-seconds]")) {
    // Browsers offer the microphone only over TLS or on the hub itself.
    button.hidden = !navigator.mediaDevices;
    button.onclick = async () => {
      button.disabled = true;
      try {
        const files = new DataTransfer();
        files.items.add(await record(Number(button.dataset.seconds), (text) => (button.textContent = text)));
        button.form.elements.wav.files = files.files;
        button.form.submit();
      } catch {
        button.textContent = "The microphone is not available. Try again";
        button.disabled = false;
      }
    };
  }
}
