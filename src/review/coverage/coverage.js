{
  const [names, sets] = JSON.parse(document.getElementById("suite").textContent);
  for (const details of document.querySelectorAll("details[data-set]")) {
    details.firstChild.addEventListener("click", () => {
      const list = details.appendChild(document.createElement("ul"));
      list.className = "tests";
      for (const [report, first, length] of sets[details.dataset.set]) {
        for (const name of names[report].slice(first, first + length)) {
          list.appendChild(document.createElement("li")).textContent = name;
        }
      }
    }, { once: true });
  }
  for (const link of document.querySelectorAll(".heat a")) {
    link.addEventListener("click", () => { document.querySelector(link.hash).open = true; });
  }
}
