package io.weft.protocol.document;

import io.weft.api.Ask;
import io.weft.api.Refusal;
import io.weft.api.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Reads the file that a group's {@code each} names, which has one item on a line for each task. */
public final class ItemFile {
  private static final long MAX_BYTES = 16 * Sizes.MIB;
  private static final int MAX_LINE_LENGTH = 8000;

  private ItemFile() {}

  /** Returns the lines that are not blank, without surrounding spaces. This call blocks. */
  public static List<String> read(String source, Path file) throws IOException {
    if (Files.size(file) > MAX_BYTES) {
      throw new Refusal(
          Refusal.Kind.TOO_LARGE, source + ": is over the limit of " + Sizes.format(MAX_BYTES));
    }
    List<String> items = new ArrayList<>();
    int number = 0;
    for (String line : TextFiles.decode(source, Files.readAllBytes(file)).lines().toList()) {
      Place place = new Place(source, ++number, "");
      if (line.length() > MAX_LINE_LENGTH) {
        throw place.refusal("this line is longer than " + MAX_LINE_LENGTH + " characters");
      }
      if (!line.isBlank() && items.add(line.strip()) && items.size() > Ask.MAX_COUNT) {
        throw place.refusal("an app has at most " + Ask.MAX_COUNT + " tasks");
      }
    }
    if (items.isEmpty()) {
      throw Refusal.invalid(source + ": has no lines, so there would be no task");
    }
    return items;
  }
}
