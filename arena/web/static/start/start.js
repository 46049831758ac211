// Makes the buttons that copy commands work.

for (const button of document.querySelectorAll(".commands button")) {
  const commands = button.previousElementSibling;
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(commands.textContent);
    } catch {
      // A page that is served over plain HTTP has no `navigator.clipboard`.
      getSelection().selectAllChildren(commands);
      if (!document.execCommand("copy")) return;
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
