// The state of Streamlit's connection, as its frame shows it.

const app = () => document.querySelector("[data-testid=stApp]").dataset;

export const isConnected = () => app().testConnectionState === "CONNECTED";
export const isIdle = () => isConnected() && app().testScriptState === "notRunning";

// A message can be lost in a page change or an outage, so whoever waits for an answer asks again.
export function whileIdle(ask) {
  let wasIdle = false;
  setInterval(() => {
    if (wasIdle && isIdle()) ask();
    wasIdle = isIdle();
  }, 400);
}

export function onReconnect(act) {
  let wasConnected = true;
  new MutationObserver(() => {
    if (isConnected() && !wasConnected) act();
    wasConnected = isConnected();
  }).observe(document.querySelector("[data-testid=stApp]"), { attributeFilter: ["data-test-connection-state"] });
}
