package io.weft.sdk;

import io.weft.api.AppId;
import java.util.List;

/**
 * The result of {@link WeftClient#deploy}. The services' instances may have yet to start.
 *
 * @param app the app that was created or updated
 * @param version the version that its instances will run
 * @param changes a line for each setting that an update changes or drops, without any secret's
 *     value; empty for a new app
 */
public record Deployment(AppId app, int version, List<String> changes) {
  public Deployment {
    changes = List.copyOf(changes);
  }
}
