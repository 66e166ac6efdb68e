package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.api.Refusal;
import io.weft.api.Sizes;

/** Reads the value of a stored secret. No error message repeats any of it. */
public final class SecretFormat {
  public static final int MAX_BYTES = 32 << 10;

  private SecretFormat() {}

  /** Reads the bytes as {@code {file: PATH}} would. {@code source} says where they came from. */
  public static String read(String source, byte[] bytes) {
    if (bytes.length > MAX_BYTES) {
      throw tooLarge(source);
    }
    String value;
    try {
      value = VariableFormat.withoutLineEnd(TextFiles.decode(source, bytes));
    } catch (Refusal notText) {
      throw Refusal.invalid(
          source + " is not UTF-8 text; save it as UTF-8, or store binary data in Base64");
    }
    if (value.isBlank()) {
      // A command that fails at the head of a pipe must not wipe a working secret.
      throw Refusal.invalid(source + " is empty, and a stored secret needs a value");
    }
    if (value.getBytes(UTF_8).length > MAX_BYTES) {
      throw tooLarge(source);
    }
    return value;
  }

  private static Refusal tooLarge(String source) {
    return new Refusal(
        Refusal.Kind.TOO_LARGE,
        source + " is over the limit of " + Sizes.format(MAX_BYTES) + " for a stored secret");
  }
}
