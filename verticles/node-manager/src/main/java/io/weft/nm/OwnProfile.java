package io.weft.nm;

import io.weft.nm.instance.Instances;
import io.weft.nm.isolation.Isolation;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.services.NodeServices;
import io.weft.nm.store.NodeStore;
import io.weft.protocol.NodeAbilities;
import io.weft.protocol.NodeProfile;
import java.util.stream.Stream;

/** Puts together what this node says about itself when it joins. */
final class OwnProfile {
  private OwnProfile() {}

  static NodeProfile of(
      NodeManagerSettings settings,
      NodeStore store,
      Isolation isolation,
      String url,
      NodeServices services,
      Sandboxes sandboxes) {
    return new NodeProfile(
        settings.id(),
        store.storeId(),
        settings.capacity(),
        settings.rack(),
        Stream.concat(settings.labels().stream(), services.addresses().keySet().stream())
            .distinct()
            .sorted()
            .toList(),
        isolation.description(),
        url,
        ProcessHandle.current().pid(),
        settings.file().toString(),
        services.addresses(),
        settings.version(),
        null,
        settings.jdks().usable(),
        Instances.network(),
        new NodeAbilities(
            sandboxes.noSandbox(),
            sandboxes.noImages(),
            settings.users().onlyUser(sandboxes.noSandbox() == null)));
  }
}
