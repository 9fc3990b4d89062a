// Sends the forms without leaving the page, and brings the result of each into view.
import { refresh } from "../assets/refresh.js";

const box = document.querySelector("textarea");
// A result grows as the bot answers. It is kept in view until the visitor turns to something else.
const follower = new ResizeObserver(([result]) => result.target.scrollIntoView({ block: "nearest" }));
for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => follower.disconnect());

async function send(event) {
  event.preventDefault();
  const form = event.target;
  const body = new URLSearchParams(new FormData(form, event.submitter));
  const text = body.get("text");
  if (text) box.value = "";
  const response = await fetch(form.action, { method: "POST", body }).catch(() => null);
  if (text && !response?.ok) box.value ||= text;
  await refresh();
  const result = form.querySelector(".result");
  if (result) follower.observe(result);
}

document.addEventListener("submit", send);
document.addEventListener("click", (event) => {
  // The second click of a double click sends nothing, even if the page has been refreshed since the first.
  if (event.detail > 1 && event.target.closest("button")) event.preventDefault();
});
document.querySelector(".suggestions")?.addEventListener("click", (event) => {
  box.value = event.target.closest("button")?.value ?? box.value;
  box.focus();
});
document.getElementById("role")?.addEventListener("change", (event) => {
  document.cookie = `playground_role=${event.target.value}; path=/playground; samesite=strict`;
});
box?.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) box.form.requestSubmit();
});
