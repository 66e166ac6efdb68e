package io.weft.it.support;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A page of the manual, or a part of one. */
public record Page(String text) {
  /** Maven runs tests in their module's folder. */
  public static final Path PROJECT = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern FENCE = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```");

  public record Block(String language, String code) {}

  public static Page at(String path) {
    try {
      return new Page(Files.readString(PROJECT.resolve(path)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Up to the next heading of its level. */
  public Page section(String heading) {
    return new Page(text.split("(?m)^## " + Pattern.quote(heading) + "$")[1].split("(?m)^## ")[0]);
  }

  public List<Block> blocks() {
    return FENCE
        .matcher(text)
        .results()
        .map(block -> new Block(block.group(1), block.group(2)))
        .toList();
  }

  public String prose() {
    return FENCE.matcher(text).replaceAll("");
  }

  /** The cells of its tables, without their headings. */
  public List<List<String>> rows() {
    return text.replaceAll("(?m)^.*\n\\|---.*$", "")
        .lines()
        .filter(line -> line.startsWith("| "))
        .map(line -> Stream.of(line.substring(1).split("\\|")).map(String::strip).toList())
        .toList();
  }
}
