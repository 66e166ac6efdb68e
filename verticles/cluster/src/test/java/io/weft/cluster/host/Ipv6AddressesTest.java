package io.weft.cluster.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.weft.protocol.document.Documents;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class Ipv6AddressesTest {
  @ParameterizedTest
  @CsvSource({
    "[FD00:0:0:0:0:0:0:1]:7702, fd00::1",
    "[0:0:0:0:0:0:0:1]:7702, ::1",
    "[fe80::1%eth0]:7702, fe80::1%eth0",
    "Host.example:7702, Host.example"
  })
  void anAddressHasOneSpelling(String written, String host) {
    assertThat(Network.parseAddress(written).getHostString()).isEqualTo(host);
  }

  @Test
  void anAddressWithoutAPortIsNotReadAsIfItsLastGroupWereOne() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Network.parseAddress("fd00::1"))
        .withMessageContaining("[fd00::1]:7702");
  }

  @Test
  void loopbackIsReachedThroughItsOwnVersion(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("network.yaml");
    Files.writeString(file, "{host: '::', advertisedHost: '[fd00::0:2]'}");
    Network everywhere = Network.read(Documents.read(file), Network.ANY_LOOPBACK_PORTS, () -> "");

    assertThat(everywhere.localAddress()).isEqualTo("::1");
    assertThat(everywhere.httpUrl(7700)).isEqualTo("https://[fd00::2]:7700");
    assertThat(Network.addressTowards(Network.parseAddress("[::1]:7702"))).isEqualTo("::1");
  }
}
