// Updates only the progress box, since reloading the page would take the keyboard's focus away.
async function update() {
  try {
    const answer = await fetch(location.href, { headers: { Accept: "text/html" } });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    const now = page.getElementById("progress");
    if (!now) return location.reload();
    const shown = document.getElementById("progress");
    if (shown.innerHTML !== now.innerHTML) shown.replaceChildren(...now.childNodes);
  } catch {
    // The service may be restarting, so ask again.
  }
  setTimeout(update, 1000);
}
setTimeout(update, 500);
