package io.weft.yarn.node;

import io.weft.api.node.NodeServiceHost;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.ToIntFunction;

/** A port that a node binds again after a restart, because running AMs and reducers know it. */
record StickyPort(NodeServiceHost host, String setting) {
  /** The port is the one in the settings, or else the last one used, or else 0. */
  InetSocketAddress address() throws IOException {
    String port =
        host.settings()
            .getOrDefault(setting, Files.exists(file()) ? Files.readString(file()) : "0")
            .strip();
    if (!port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535) {
      throw new IOException("'" + setting + "' takes a port, not '" + port + "'");
    }
    return new InetSocketAddress(host.bindHost(), Integer.parseInt(port));
  }

  interface Binding<T> {
    T bind(InetSocketAddress address) throws IOException;
  }

  /** Binds and remembers the port. If it is taken and the settings do not name it, any will do. */
  <T> T bind(Binding<T> binding, ToIntFunction<T> portOf) throws IOException {
    InetSocketAddress wanted = address();
    T bound;
    try {
      bound = binding.bind(wanted);
    } catch (IOException taken) {
      if (host.settings().containsKey(setting)) {
        throw taken;
      }
      bound = binding.bind(new InetSocketAddress(host.bindHost(), 0));
    }
    if (portOf.applyAsInt(bound) != wanted.getPort()) {
      Files.move(
          Files.writeString(
              host.folder().resolve("draft"), Integer.toString(portOf.applyAsInt(bound))),
          file(),
          StandardCopyOption.ATOMIC_MOVE);
    }
    return bound;
  }

  private Path file() {
    return host.folder().resolve(setting);
  }
}
