<!-- Tests log only what went wrong. -->
<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0} %msg%n</pattern>
    </encoder>
  </appender>
  <!-- The faults that tests make would fill the screen with these. -->
  <logger name="io.microraft" level="OFF"/>
  <logger name="io.weft.controller.ActiveController" level="OFF"/>
  <root level="ERROR">
    <appender-ref ref="console"/>
  </root>
</configuration>
