package io.weft.protocol.document;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.weft.api.AppSpec;
import io.weft.api.Expose;
import io.weft.api.Refusal;
import io.weft.api.ServiceSpec;
import io.weft.protocol.Codec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The keys {@code expose}, {@code uses}, {@code ports} and {@code volumes}. */
class AddressFormatTest {
  private static AppSpec read(String keys) {
    return parse(
        "{name: shop, services: {db: {command: [x], %s}, cache: {command: [y], uses: []}}}"
            .formatted(keys)
            .getBytes(UTF_8));
  }

  private static AppSpec parse(byte[] text) {
    return SpecFormat.readUploaded(Documents.parse("spec", text));
  }

  private static ServiceSpec service(String keys) {
    return read(keys).services().get(0);
  }

  @Test
  void anExposedCommandGetsAPortAndACheck() {
    ServiceSpec service = service("expose: 8080");

    assertThat(service.expose()).containsExactly(Expose.http(8080, "http"));
    assertThat(service.serving().ports()).containsExactly("http");
    assertThat(service.serving().check().port()).isEqualTo("http");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      ports: {pg: 5432}                          | ports: [{PG: "5432"}]
      ports: [http, {pg: 5432}]                  | ports: {http: , pg: 5432}
      expose: 80                                 | expose: [{port: 80, to: HTTP, protocol: HTTP, path: /}]
      expose: {port: 80, host: a.org, path: /x}  | expose: {port: 80, host: A.Org., path: /x/}
      expose: {port: 443, tls: site}             | expose: {port: 443, tls: {secret: site}}
      uses: [cache, other/db]                    | uses: [" other/db", cache]
      volumes: [data]                            | volumes: Data
      instances: per-node                        | instances: Per_Node
      """)
  void spellingsReadAlikeAndAreWrittenBack(String usual, String other) {
    assertThat(read(other))
        .isEqualTo(read(usual))
        .isEqualTo(parse(Codec.encode(SpecFormat.write(read(usual)))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      expose: 0                                             | from 1 to 65535
      expose: "80:8080"                                     | expected a whole number
      expose: {port: 80, to: web}                           | 'web' is exposed, but the ports are [http]
      expose: {port: 80, protocol: https}                   | a protocol is http or tcp
      expose: {port: 80, protocol: tcp, host: a.org}        | are for HTTP
      expose: {port: 80, host: "https://a.org"}             | is not a host name
      expose: {port: 80, path: /a/../b}                     | is not a path
      expose: {port: 80, tls: true}                         | the name of a stored secret
      expose: {port: 80, tls: ./key.pem}                    | the name of a stored secret
      expose: {port: 80, trustedProxies: [10.0.0.0/33]}     | is not an address or a network
      expose: {port: 80, trustedProxies: [lb.example.org]}  | is not an address or a network
      expose: [80, 80]                                      | *:80 is exposed twice
      expose: [{port: 80, path: /a}, {port: 80, tls: site}] | only HTTP can share port 80
      ports: [5432]                                         | write {http: 8080} to fix its number
      ports: {a: 1, b: 1}                                   | two ports have the number 1
      uses: [db]                                            | services wait for each other: db uses db
      uses: [cash]                                          | no service has that name
      uses: [cache, other/cache]                            | would get the same variables
      volumes: [/var/lib/data]                              | Weft picks the folder
      instances: per-node, singleton: true                  | a singleton cannot run on every node
      """)
  void aMistakeIsRefusedWithItsCause(String keys, String cause) {
    assertThatThrownBy(() -> read(keys))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining("spec")
        .hasMessageContaining(cause);
  }

  @Test
  void trustedProxiesAreAddressesOrNetworksOfEitherFamily() {
    assertThat(
            service("expose: {port: 80, trustedProxies: [10.1.2.3, 10.0.0.0/8, '::1', 'fd00::/8']}")
                .expose()
                .get(0)
                .trustedProxies())
        .hasSize(4);
  }
}
