package io.weft.nm.launch;

import static java.util.Objects.requireNonNull;

import io.weft.api.Serving;
import io.weft.nm.jvm.JvmCommand;
import io.weft.nm.sandbox.Sandboxes;
import io.weft.nm.store.NodeFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Lists the host's files that a launch needs in its sandbox, besides its own folder. */
final class SandboxNeeds {
  private SandboxNeeds() {}

  static Sandboxes.Needs of(LaunchContext context, NodeFolder folder) throws IOException {
    List<Path> writable = new ArrayList<>();
    List<Path> readable = new ArrayList<>();
    Serving serving = context.work().launch().serving();
    for (String volume : serving == null ? List.<String>of() : serving.volumes()) {
      writable.add(
          Path.of(requireNonNull(context.variables().get(Serving.variableForVolume(volume)))));
    }
    for (String service : context.owner().services().keySet()) {
      writable.addAll(handedOut(folder.serviceFolder(service), context.variables()));
    }
    if (context.variables().containsValue(folder.authority().toString())) {
      readable.add(folder.authority());
    }
    if (context.image() != null && context.work().launch().verticle() != null) {
      readable.addAll(JvmCommand.weftsJars());
    }
    return new Sandboxes.Needs(
        context.grant().id(),
        context.owner().account(),
        context.image() == null ? null : context.image().root(),
        writable,
        readable,
        context.owner().devices());
  }

  /** A node service gives a container a part of its folder by naming that part in a variable. */
  private static List<Path> handedOut(Path serviceFolder, Map<String, String> variables)
      throws IOException {
    List<Path> parts = new ArrayList<>();
    for (Map.Entry<String, String> variable : variables.entrySet()) {
      // The item is the user's text.
      if (!variable.getKey().equals(Environment.ITEM)
          && variable.getValue().startsWith(serviceFolder.toString())) {
        Path part = Path.of(variable.getValue());
        if (part.startsWith(serviceFolder)
            && Files.exists(part)
            && part.toRealPath().equals(part)) {
          parts.add(part);
        }
      }
    }
    return parts;
  }
}
