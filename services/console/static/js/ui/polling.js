/** Runs `step` again and again, a pause after each has ended, until `signal` says to stop. */
export function poll(step, milliseconds, signal) {
  const again = async () => {
    if (signal.aborted) return;
    try {
      if (!document.hidden) await step();
    } finally {
      setTimeout(again, milliseconds);
    }
  };
  setTimeout(again, milliseconds);
}
