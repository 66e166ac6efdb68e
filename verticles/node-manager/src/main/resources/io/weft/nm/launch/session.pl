#!/usr/bin/perl
# The part of spawner.pl that connects a command's streams to a user, for "weft exec".
#
# Both sides send the frames that ExecFrame.java describes, each as its type, a length of two bytes and
# its payload. A side sends only as many bytes of a stream as the other has given it credit for. So the
# connection is always read, and a resize or a close never waits behind input that nobody takes.
use strict;
use warnings;
use POSIX ();

my %FRAME = (
    stdin     => '0',
    stdout    => '1',
    stderr    => '2',
    stdin_end => 'D',
    resize    => 'R',
    credit    => 'C',
    exit      => 'X',
    error     => 'E',
);
my $HEADER_BYTES = 3;
my $CHUNK_BYTES  = 32_768;
my $WINDOW_BYTES = 1024 * 1024;
my $TICK_SECONDS = 0.1;

# How long the command's children may still print after its exit, as a "tee" at its end does.
my $LINGER_SECONDS = 1;

# For this much of their output, the time for which a slow client holds them up does not count.
my $LINGER_BYTES = 1024 * 1024;

# How long a command whose client has left may answer SIGHUP, before it is killed.
my $HANGUP_SECONDS = 1;

# A terminal's input cannot be closed, so Ctrl-D stands for the end. It is repeated, since a program
# that switches the terminal's mode loses a Ctrl-D that was typed ahead.
my $CTRL_D         = "\x04";
my $CTRL_D_SECONDS = 1;

# Runs the request's command until it has ended, or its client or its container has.
sub run_session {
    my ( $container, $request, $connection, $received, $lifeline ) = @_;
    my $session = new_session( $connection, $received, $lifeline );
    my $pid     = eval { start_command( $session, $container, $request ) };
    return end_session( $session, error => $@ =~ s/\n\z//xr ) if !$pid;

    take_frames($session);
    pass_output($session);
    my $code;
    while ( !defined( $code = reap($pid) ) && is_wanted($session) ) {
        relay( $session, $TICK_SECONDS );
    }
    defined $code ? linger($session) : hang_up( $session, $pid );
    kill KILL => -$pid;
    kill_children();
    drain($session);
    return end_session( $session, exit => pack 'C', $code ) if defined $code;
    return end_session( $session, error => $session->{error} // 'the container has ended' );
}

# The lifeline is a handle that reaches its end when the container does.
sub new_session {
    my ( $connection, $received, $lifeline ) = @_;
    never_block($connection);
    return {
        connection => $connection,
        lifeline   => $lifeline,
        received   => $received,        # from the client, and not yet a whole frame
        unsent     => q{},              # frames for the client
        input      => q{},              # for the inlet, which leads to the command
        outlets    => {},               # the command's open outputs, by their names
        chunks     => [],               # output that waits for credit
        printed    => 0,                # how much has been read from the outlets
        credit     => 0,                # how much more output the client takes
        owed       => $WINDOW_BYTES,    # credit that the client has yet to be given
    };
}

sub start_command {
    my ( $session, $container, $request ) = @_;
    my @streams;
    if ( defined $request->{term} ) {
        my ( $master, $slave ) = open_terminal( q{}, @{$request}{qw(rows columns)} );

        # The slave stays open here too, so the master still works after a program has closed it.
        @{$session}{qw(terminal slave inlet outlets)} = ( $master, $slave, $master, { stdout => $master } );
        @streams = ($slave) x 3;
        push @{ $container->{env} }, "TERM=$request->{term}";
    }
    else {
        pipe $streams[0],                 $session->{inlet} or die "cannot make a pipe: $!\n";
        pipe $session->{outlets}{stdout}, $streams[1]       or die "cannot make a pipe: $!\n";
        pipe $session->{outlets}{stderr}, $streams[2]       or die "cannot make a pipe: $!\n";
    }
    never_block($_) for $session->{inlet}, values %{ $session->{outlets} };
    return spawn( \&run_inside, $container, \@streams, @{ $request->{arg} } );
}

sub is_wanted {
    my ($session) = @_;
    return $session->{connection} && $session->{lifeline} && !$session->{error};
}

# Collects all children that have ended, and returns the command's exit code if it is among them.
sub reap {
    my ($pid) = @_;
    while ( ( my $ended = waitpid -1, POSIX::WNOHANG ) > 0 ) {
        return exit_code($?) if $ended == $pid;
    }
    return;
}

# This cuts nothing that the command itself has written, since "drain" empties the pipes afterwards.
sub linger {
    my ($session) = @_;
    my $seconds = $session->{terminal} ? 0 : $LINGER_SECONDS;
    my $enough  = $session->{printed} + $LINGER_BYTES;
    while ( $seconds > 0 && %{ $session->{outlets} } && is_wanted($session) ) {
        my ( $began, $held ) = ( now(), scalar @{ $session->{chunks} } );
        relay( $session, $TICK_SECONDS );
        $seconds -= now() - $began if !$held || $session->{printed} > $enough;
    }
    return;
}

# A shell then saves its history, and an editor its file. A container's exit must not wait for that.
sub hang_up {
    my ( $session, $pid ) = @_;
    return if !$session->{lifeline};

    # Pipes stay open. Otherwise a last message would end the command by SIGPIPE, and an input that was
    # cut off would look complete.
    if ( $session->{terminal} ) {
        $session->{outlets} = {};
        delete @{$session}{qw(terminal slave inlet)};
    }
    kill $_ => -$pid for qw(HUP CONT);
    my $deadline = now() + $HANGUP_SECONDS;
    while ( now() < $deadline && ( my $ended = waitpid -1, POSIX::WNOHANG ) >= 0 ) {
        last if !$ended && readable( $TICK_SECONDS, $session->{lifeline} );
    }
    return;
}

# Passes on what the outputs still hold. No writer is left, so an empty output counts as ended.
sub drain {
    my ($session) = @_;
    while ( $session->{connection} ) {
        pass_output($session);
        if ( !@{ $session->{chunks} } ) {
            last if !grep { read_chunk( $session, $_ ) } sort keys %{ $session->{outlets} };
        }
        elsif ( $session->{connection} ) {
            relay( $session, $TICK_SECONDS );
        }
    }
    return;
}

# The client closes first. A close from this side could overtake the last frames.
sub end_session {
    my ( $session, $type, $payload ) = @_;
    delete @{$session}{qw(inlet terminal)};
    $session->{outlets} = {};
    send_frame( $session, $type, $payload );
    relay( $session, undef ) while $session->{connection};
    return;
}

# Waits for at most this many seconds, and moves whatever can move in either direction.
sub relay {
    my ( $session, $seconds ) = @_;
    my ( $connection, $lifeline, $inlet ) = @{$session}{qw(connection lifeline inlet)};

    my %outlets = @{ $session->{chunks} } ? () : %{ $session->{outlets} };
    my $reads   = bits_of( $connection, $lifeline // (), values %outlets );
    my $writes  = bits_of( length $session->{unsent} ? $connection : (), $inlet && length $session->{input} ? $inlet : () );
    $reads = q{} if select( $reads, $writes, undef, $seconds ) <= 0;

    read_chunk( $session, $_ ) for grep { vec $reads, fileno $outlets{$_}, 1 } sort keys %outlets;
    delete $session->{lifeline} if $lifeline && vec $reads, fileno $lifeline, 1;
    receive_frames($session) if vec $reads, fileno $connection, 1;
    pass_input($session);
    pass_output($session);
    return;
}

sub receive_frames {
    my ($session) = @_;
    my $count = sysread $session->{connection}, $session->{received}, 4 * $CHUNK_BYTES,
      length $session->{received};
    delete $session->{connection} if !$count && !must_wait($count);
    return take_frames($session);
}

sub take_frames {
    my ($session) = @_;
    while ( length $session->{received} >= $HEADER_BYTES ) {
        my ( $type, $length ) = unpack 'a n', $session->{received};
        last if length $session->{received} < $HEADER_BYTES + $length;
        my $frame = substr $session->{received}, 0, $HEADER_BYTES + $length, q{};
        take_frame( $session, $type, substr $frame, $HEADER_BYTES );
    }
    return;
}

sub take_frame {
    my ( $session, $type, $payload ) = @_;
    $session->{credit} += unpack 'N', $payload if $type eq $FRAME{credit};

    # Input has been dropped, so its end must not reach the command.
    return if $session->{error};
    $session->{input_ended} = 1 if $type eq $FRAME{stdin_end};
    if ( $type eq $FRAME{resize} && $session->{terminal} ) {
        resize_terminal( $session->{terminal}, unpack 'n n', $payload );
    }
    if ( $type eq $FRAME{stdin} && $session->{inlet} && !$session->{input_ended} ) {
        $session->{input} .= $payload;
    }
    if ( length $session->{input} > $WINDOW_BYTES ) {
        @{$session}{qw(error input)} = ( 'the client sent more input than it had credit for', q{} );
    }
    return;
}

# A command that has closed its input earns no more credit, so the client stops reading its own.
sub pass_input {
    my ($session) = @_;
    return if !$session->{inlet};
    if ( length $session->{input} ) {
        my $count = syswrite $session->{inlet}, $session->{input};
        delete $session->{inlet} if !$count && !must_wait($count);
        substr $session->{input}, 0, $count // 0, q{};
        $session->{owed} += $count // 0;
    }
    return if length $session->{input} || !$session->{input_ended};
    return delete $session->{inlet} if !$session->{terminal};
    if ( now() >= ( $session->{next_ctrl_d} // 0 ) ) {
        syswrite $session->{terminal}, $CTRL_D;
        $session->{next_ctrl_d} = now() + $CTRL_D_SECONDS;
    }
    return;
}

sub pass_output {
    my ($session) = @_;
    while ( $session->{connection} ) {
        queue_frames($session) if !length $session->{unsent};
        last                   if !length $session->{unsent};
        my $count = syswrite $session->{connection}, $session->{unsent};
        last                          if must_wait($count);
        delete $session->{connection} if !$count;
        substr $session->{unsent}, 0, $count // 0, q{};
    }
    return;
}

sub queue_frames {
    my ($session) = @_;
    if ( $session->{owed} >= $WINDOW_BYTES / 8 ) {
        send_frame( $session, credit => pack 'N', $session->{owed} );
        $session->{owed} = 0;
    }
    while ( $session->{credit} && ( my $chunk = $session->{chunks}[0] ) ) {
        my $bytes = substr $chunk->{bytes}, 0, $session->{credit}, q{};
        send_frame( $session, $chunk->{name}, $bytes );
        $session->{credit} -= length $bytes;
        shift @{ $session->{chunks} } if !length $chunk->{bytes};
    }
    return;
}

# Returns whether the output had any bytes.
sub read_chunk {
    my ( $session, $name ) = @_;
    my $bytes;
    my $count = sysread $session->{outlets}{$name}, $bytes, $CHUNK_BYTES;
    push @{ $session->{chunks} }, { name => $name, bytes => $bytes } if $count;
    $session->{printed} += $count // 0;
    delete $session->{outlets}{$name} if !$count && !must_wait($count);
    return $count;
}

sub send_frame {
    my ( $session, $type, $payload ) = @_;
    $session->{unsent} .= pack 'a n/a*', $FRAME{$type}, $payload;
    return;
}

# Whether a read or a write that gave this count should be tried again later.
sub must_wait {
    my ($count) = @_;
    return !defined $count && ( $! == POSIX::EAGAIN || $! == POSIX::EINTR );
}

sub never_block {
    my ($handle) = @_;
    return fcntl $handle, POSIX::F_SETFL, POSIX::O_NONBLOCK;
}

1;
