package io.weft.api;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A service that another service uses.
 *
 * @param app the name of its app, or null if that is the user's own app
 * @param service its name in that app
 */
public record Upstream(@Nullable String app, String service) {
  public Upstream {
    if (app != null) {
      Checks.singleLine("an app's name", app, AppSpec.MAX_NAME_LENGTH);
    }
    Checks.identifier("a service's name", service);
    Checks.require(
        service.matches("[\\w.-]+"),
        "the name '" + service + "' cannot be part of a variable's; use ASCII letters and digits");
  }

  /** Reads {@code SERVICE} or {@code APP/SERVICE}. */
  public static Upstream parse(String text) {
    int slash = text.lastIndexOf('/');
    return new Upstream(slash < 0 ? null : text.substring(0, slash), text.substring(slash + 1));
  }

  /** The environment variable that holds the stable address of one of the service's ports. */
  public String variableFor(String port) {
    return ("WEFT_SERVICE_" + service + "_" + port)
        .toUpperCase(Locale.ROOT)
        .replaceAll("[.-]", "_");
  }

  /** The spelling in a spec. */
  @Override
  public String toString() {
    return app == null ? service : app + "/" + service;
  }
}
