/** Hides the word that no client may see. */
export function redact(text: string): string {
  return text.replaceAll("secret", "******");
}
