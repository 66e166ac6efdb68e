package io.weft.nm.instance;

import io.weft.cluster.host.Network;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ports that a node gives to containers. */
public record PortRange(int first, int last) {
  /**
   * The default lies below Linux's ephemeral ports, so no outgoing connection takes a port before
   * its container does.
   */
  public static final PortRange DEFAULT = new PortRange(20_000, 29_999);

  public static PortRange parse(String text) {
    Matcher range =
        Pattern.compile("(\\d{1,5})\\h*(?:-|\u2013|\\.\\.)\\h*(\\d{1,5})").matcher(text);
    if (range.matches()) {
      int first = Integer.parseInt(range.group(1));
      int last = Integer.parseInt(range.group(2));
      if (first >= 1 && first <= last && last <= Network.MAX_PORT) {
        return new PortRange(first, last);
      }
    }
    throw new IllegalArgumentException(
        "'" + text + "' is not a range of ports; write it like 20000-29999");
  }

  int size() {
    return last - first + 1;
  }
}
