package io.weft.api;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads and prints amounts of memory. Every unit is binary, so {@code 1MB} equals {@code 1MiB}. */
public final class Sizes {
  public static final long KIB = 1L << 10;
  public static final long MIB = 1L << 20;
  public static final long GIB = 1L << 30;

  private static final String UNIT_LETTERS = "kmgt";
  private static final Pattern SIZE =
      Pattern.compile(
          "\\h*(\\d{1,19}(?:\\.\\d{1,9})?|\\.\\d{1,9})\\h*(?:([kmgt])i?)?(?:b|bytes?)?\\h*");

  private Sizes() {}

  /** Returns the bytes in a text such as {@code 512m}, {@code 512 MiB} or {@code 1.5g}. */
  public static long parse(String text) {
    Matcher size = SIZE.matcher(text.toLowerCase(Locale.ROOT));
    if (!size.matches()) {
      throw new IllegalArgumentException(
          "'" + text + "' is not a size; write it like 512MiB or 1.5g");
    }
    int power = size.group(2) == null ? 0 : UNIT_LETTERS.indexOf(size.group(2)) + 1;
    BigDecimal bytes =
        new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << (10 * power)));
    if (bytes.compareTo(BigDecimal.valueOf(Resources.MAX_AMOUNT)) > 0) {
      throw new IllegalArgumentException(
          "'" + text + "' is over the limit of " + format(Resources.MAX_AMOUNT));
    }
    return bytes.setScale(0, RoundingMode.CEILING).longValueExact();
  }

  /** Returns a short form for people, such as {@code 1.5 GiB}. */
  public static String format(long bytes) {
    int power = 0;
    while (power < UNIT_LETTERS.length() && bytes >= 1L << (10 * (power + 1))) {
      power++;
    }
    if (power == 0) {
      return bytes + " B";
    }
    BigDecimal amount =
        BigDecimal.valueOf(bytes)
            .divide(BigDecimal.valueOf(1L << (10 * power)), 1, RoundingMode.HALF_UP);
    char letter = Character.toUpperCase(UNIT_LETTERS.charAt(power - 1));
    return amount.stripTrailingZeros().toPlainString() + " " + letter + "iB";
  }
}
