// Refreshes the live view once a second, while it is on screen.
const view = document.getElementById("live");
const lost = document.getElementById("lost");

async function refresh() {
  if (!document.hidden) {
    try {
      const answer = await fetch(view.dataset.source, { signal: AbortSignal.timeout(5000) });
      if (answer.status === 401) location.reload();
      if (answer.ok) view.innerHTML = await answer.text();
      lost.hidden = answer.ok;
    } catch {
      lost.hidden = false;
    }
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 1000);
