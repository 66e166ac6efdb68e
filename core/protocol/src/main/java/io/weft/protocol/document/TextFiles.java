package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.function.Function;

/** Decodes text as editors save it: UTF-8, or UTF-16 with a byte order mark. */
public final class TextFiles {
  private TextFiles() {}

  /** Returns the text without its byte order mark. Refuses bytes that are not valid text. */
  public static String decode(String source, byte[] bytes) {
    boolean utf16 =
        bytes.length >= 2
            && ((bytes[0] == -1 && bytes[1] == -2) || (bytes[0] == -2 && bytes[1] == -1));
    Charset charset = utf16 ? StandardCharsets.UTF_16 : UTF_8;
    CharBuffer decoded = CharBuffer.allocate(bytes.length);
    boolean malformed =
        charset.newDecoder().decode(ByteBuffer.wrap(bytes), decoded, true).isError();
    String text = decoded.flip().toString();
    int nul = text.indexOf('\0');
    if (malformed || nul >= 0) {
      long line =
          1 + (nul < 0 ? text : text.substring(0, nul)).chars().filter(c -> c == '\n').count();
      throw new Place(source, (int) line, "")
          .refusal("this is not " + charset + " text; save the file as UTF-8");
    }
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  /**
   * Returns a parser for the paths that a file names. A path that begins with {@code ~/} is in the
   * user's home, and any other relative path starts from the file's folder.
   */
  public static Function<String, Path> pathBeside(Path file) {
    return text ->
        text.startsWith("~/")
            ? Path.of(System.getProperty("user.home"), text.substring(2))
            : file.toAbsolutePath().resolveSibling(text).normalize();
  }
}
