package io.weft.proxy;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The target of a request, as it is routed and as it is passed on.
 *
 * @param authority the host of a target such as {@code http://host/path}
 * @param uri what the instance gets: the target as it came, but with dot segments resolved
 * @param path the normalised path, by which the route is chosen
 * @param loosePath the path as the most lenient server would read it, which takes {@code %2F} and a
 *     backslash for slashes, and {@code ..;x} for {@code ..}
 */
public record RequestTarget(@Nullable String authority, String uri, String path, String loosePath) {
  private static final Pattern ABSOLUTE = Pattern.compile("(?is)https?://([^/?]*+)/?(.*)");
  private static final Pattern ESCAPE = Pattern.compile("%(\\p{XDigit}{2})");
  private static final Pattern UNRESERVED = Pattern.compile("[\\w.~-]");
  private static final Pattern SLASHES = Pattern.compile("//++");
  private static final Pattern PARAMETERS = Pattern.compile(";[^/]*+");
  private static final Pattern DOT = Pattern.compile("(?i)\\.|%2e");
  private static final Pattern TWO_DOTS = Pattern.compile("(?i)(\\.|%2e){2}");
  private static final char DELETE = 0x7f;

  /**
   * Reads a target whose characters are the request's bytes.
   *
   * @throws IllegalArgumentException if it is no path
   */
  public static RequestTarget parse(String target) {
    String authority = null;
    String uri = target;
    if (!target.startsWith("/")) {
      Matcher absolute = ABSOLUTE.matcher(target);
      if (!absolute.matches()) {
        throw new IllegalArgumentException("the request's target is not a path");
      }
      authority = absolute.group(1);
      uri = "/" + absolute.group(2);
    }
    uri = ascii(uri);
    int query = uri.indexOf('?');
    String raw = query < 0 ? uri : uri.substring(0, query);
    if (isPlain(raw)) {
      return new RequestTarget(authority, uri, raw, raw);
    }
    String resolved = withoutDotSegments(raw);
    String loose = PARAMETERS.matcher(decode(resolved, true).replace('\\', '/')).replaceAll("");
    return new RequestTarget(
        authority,
        resolved + uri.substring(raw.length()),
        SLASHES.matcher(decode(resolved, false)).replaceAll("/"),
        withoutDotSegments(SLASHES.matcher(loose).replaceAll("/")));
  }

  /** Escapes the bytes beyond ASCII, which some clients send as they are. */
  private static String ascii(String uri) {
    boolean ascii = true;
    for (int i = 0; i < uri.length(); i++) {
      char next = uri.charAt(i);
      if (next <= ' ' || next == DELETE || next == '#') {
        throw new IllegalArgumentException(
            "the request's target has a space, a control character or a '#'");
      }
      ascii &= next < DELETE;
    }
    if (ascii) {
      return uri;
    }
    StringBuilder escaped = new StringBuilder();
    HexFormat hex = HexFormat.of().withUpperCase();
    uri.chars()
        .forEach(c -> escaped.append(c < DELETE ? (char) c : "%" + hex.toHexDigits((byte) c)));
    return escaped.toString();
  }

  private static boolean isPlain(String path) {
    char before = 0;
    for (int i = 0; i < path.length(); i++) {
      char next = path.charAt(i);
      if (next == '%'
          || next == ';'
          || next == '\\'
          || (before == '/' && (next == '/' || next == '.'))) {
        return false;
      }
      before = next;
    }
    return true;
  }

  private static String withoutDotSegments(String path) {
    Deque<String> kept = new ArrayDeque<>();
    boolean endsInDots = false;
    for (String segment : path.substring(1).split("/", -1)) {
      boolean up = TWO_DOTS.matcher(segment).matches();
      endsInDots = up || DOT.matcher(segment).matches();
      if (up) {
        kept.pollLast();
      } else if (!endsInDots) {
        kept.add(segment);
      }
    }
    if (endsInDots) {
      kept.add("");
    }
    return "/" + String.join("/", kept);
  }

  private static String decode(String path, boolean reservedToo) {
    return ESCAPE
        .matcher(path)
        .replaceAll(
            escape -> {
              String plain = Character.toString(HexFormat.fromHexDigits(escape.group(1)));
              return reservedToo || UNRESERVED.matcher(plain).matches()
                  ? Matcher.quoteReplacement(plain)
                  : escape.group();
            });
  }
}
