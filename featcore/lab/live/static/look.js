// Projector mode: everything that is read or traced gets larger. Views must be made anew after a change.

export const look = { size: 1, stroke: 1 };

export function setProjector(isOn) {
  Object.assign(look, isOn ? { size: 1.35, stroke: 2 } : { size: 1, stroke: 1 });
  document.documentElement.classList.toggle("projector", isOn);
  document.documentElement.style.setProperty("--size", look.size);
}
