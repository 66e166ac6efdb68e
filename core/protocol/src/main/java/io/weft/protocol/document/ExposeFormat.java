package io.weft.protocol.document;

import io.weft.api.Expose;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads and writes a service's {@code expose}: a port's number, a mapping, or a list of those. */
public final class ExposeFormat {
  private ExposeFormat() {}

  /** The first of the service's {@code ports} is the one that is exposed by default. */
  public static List<Expose> read(Value list, List<String> ports) {
    return list.items().stream().map(item -> readOne(item, ports.get(0))).toList();
  }

  static Map<String, Object> write(Expose expose) {
    Map<String, Object> tree = new LinkedHashMap<>();
    tree.put("port", expose.port());
    tree.put("to", expose.to());
    tree.put("protocol", expose.protocol().toString());
    Optional.ofNullable(expose.host()).ifPresent(host -> tree.put("host", host));
    if (!expose.path().equals("/")) {
      tree.put("path", expose.path());
    }
    Optional.ofNullable(expose.tls()).ifPresent(secret -> tree.put("tls", secret));
    if (!expose.trustedProxies().isEmpty()) {
      tree.put("trustedProxies", expose.trustedProxies());
    }
    return tree;
  }

  private static Expose readOne(Value value, String firstPort) {
    if (!value.isMapping()) {
      return Expose.http(value.integer(1, Expose.MAX_PORT), firstPort);
    }
    Section expose =
        value.section("port", "to", "protocol", "host", "path", "tls", "trustedProxies");
    return value.check(
        () ->
            new Expose(
                expose.require("port").integer(1, Expose.MAX_PORT),
                expose.text("to").orElse(firstPort),
                expose.get("protocol", Expose.Protocol::parse).orElse(Expose.Protocol.HTTP),
                expose.text("host").orElse(null),
                expose.text("path").orElse("/"),
                expose.find("tls").map(ExposeFormat::secretName).orElse(null),
                expose.at("trustedProxies").items().stream()
                    .map(item -> item.text().strip())
                    .toList()));
  }

  /**
   * Takes the form that {@code secrets} has too. No message repeats the text, which may be a key.
   */
  private static String secretName(Value tls) {
    String name = (tls.isMapping() ? tls.section("secret").require("secret") : tls).text().strip();
    if (name.contains("\n") || name.contains("/") || name.matches("(?i)true|false|yes|no|on|off")) {
      throw tls.refusal(
          "expected the name of a stored secret; make one with 'cat key.pem chain.pem | weft secret set NAME'");
    }
    return name;
  }
}
