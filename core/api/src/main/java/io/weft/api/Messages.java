package io.weft.api;

/** Truncates diagnostic messages, because the journal stores them. */
final class Messages {
  private static final int MAX_LENGTH = 2000;
  private static final String TRUNCATION_MARKER = " [cut]";

  private Messages() {}

  static String truncate(String message) {
    return truncate(message, MAX_LENGTH);
  }

  static String truncate(String message, int maxLength) {
    if (message.length() <= maxLength) {
      return message;
    }
    int end = maxLength - TRUNCATION_MARKER.length();
    return message.substring(0, Character.isLowSurrogate(message.charAt(end)) ? end - 1 : end)
        + TRUNCATION_MARKER;
  }
}
