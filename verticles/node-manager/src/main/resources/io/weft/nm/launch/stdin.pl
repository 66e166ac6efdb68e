#!/usr/bin/perl
# The part of spawner.pl that gives a task its standard input, which must reach no disk.
#
# A client's input goes through the feeder, a child of the supervisor that holds the task's pipe. StdinPipe.java
# connects to the feeder's socket, and sends the line "OFFSET LENGTH NEXT" and then that many bytes. The reply is
# the line "RECEIVED CONSUMED open", or "RECEIVED CONSUMED closed". It comes once the task has read everything.
#
# The task sees the end of its input only when the feeder and the supervisor have both closed the pipe. So no
# failure of either looks like that end.
use strict;
use warnings;
use POSIX ();

my $MAX_PENDING_BYTES = 1024 * 1024;

# The longest wait for a reply, which is shorter than the timeout of any proxy.
my $REPLY_SECONDS = 2;

# The kernel does not say when a pipe has become empty, so the feeder looks, at growing intervals.
my $FIRST_LOOK_SECONDS = 0.0002;
my $LAST_LOOK_SECONDS  = 0.05;

# How long a task has to stop when its input is cut off.
my $STOP_SECONDS = 5;

# Why an input was cut off. SupervisorStatus.java reads these numbers.
my ( $CLIENT_GONE, $CLIENT_LOST_IT, $FEEDER_DIED ) = ( 1, 2, 3 );

# The number of the ioctl FIONREAD.
my $FIONREAD = $^O eq 'linux' && ( POSIX::uname() )[-1] !~ /\Appc/x ? 0x541B : 0x4004_667F;

# Linux's calls that can wait for a pipe, by number. The first argument of read, readv, splice, tee and
# the epoll waits is the descriptor.
my %CALLS_OF_MACHINE = (
    x86_64  => { descriptor => [ 0,  19, 275, 276, 232, 281, 441 ], poll => [ 7, 271 ], select => [ 23, 270 ] },
    aarch64 => { descriptor => [ 63, 65, 76,  77,  22,  441 ], poll => [73], select => [72] },
);
my %WAIT_OF_CALL;
while ( my ( $wait, $numbers ) = each %{ $CALLS_OF_MACHINE{ ( POSIX::uname() )[-1] } // {} } ) {
    $WAIT_OF_CALL{$_} = $wait for @{$numbers};
}

# POLLIN and POLLRDNORM.
my $POLL_READS     = 0x41;
my $MAX_POLL_BYTES = 1024 * 1024;

# In a supervisor, the feeder's pid and the supervisor's own end of the pipe.
my ( $feeder, $spare_inlet );

# Makes standard input a pipe, if the request has input or a client will send some.
sub open_input {
    my ($request) = @_;
    return if !length $request->{input} && !$request->{feed};
    pipe my $outlet, my $inlet or die "cannot make a pipe: $!\n";

    # Only the owner of the pipe can open it again, as /dev/stdin.
    chown @{$request}{qw(uid gid)}, $outlet if defined $request->{uid};
    my $listener = $request->{feed} && listen_at( $request->{feed} );
    my $pid      = spawn(
        sub {
            close $_ for \*STDIN, \*STDOUT, $outlet;
            return feed( $request, $inlet, $listener ) if $listener;

            # A child writes even the request's own input, since a pipe may hold less.
            print {$inlet} pack 'H*', $request->{input};
            close $inlet;
        }
    );
    POSIX::dup2( fileno $outlet, 0 ) // die "cannot read from a pipe: $!\n";
    return if !$listener;
    ( $feeder, $spare_inlet ) = ( $pid, $inlet );
    note( feeder => $pid );
    return;
}

# Each child of a supervisor calls this, or the input could not end while that child lives.
sub let_go_of_input {
    close $spare_inlet if $spare_inlet;
    undef $spare_inlet;
    return;
}

# The supervisor calls this for each child that has ended before the task.
sub notice_end_of_feeder {
    my ( $pid, $status, $task ) = @_;
    return if !$feeder || $pid != $feeder;
    return let_go_of_input() if !$status;
    note( cutoff => $FEEDER_DIED );
    kill KILL => -$task, $task;
    return;
}

# The feeder's main function. It returns when the input has ended, or nobody can read it any more.
sub feed {
    my ( $request, $inlet, $listener ) = @_;

    # Otherwise other files would get the numbers of the closed standard streams.
    open STDIN,  '<', '/dev/null' or die "cannot read /dev/null: $!\n";
    open STDOUT, '>', '/dev/null' or die "cannot write /dev/null: $!\n";
    never_block($inlet) or die "cannot set up a pipe: $!\n";
    my %input = ( inlet => $inlet, pending => q{}, received => 0, next => 'more', seen => now(), look => 0 );
    while ( -e $request->{status} ) {
        my ( $has_readers, $has_caller ) = await_feeding( \%input, $listener );
        last                             if !$has_readers;
        take_write( \%input, $listener ) if $has_caller;
        my $is_drained = fill_pipe( \%input );
        last if $is_drained && $input{next} eq 'end';
        return cut_off( $request, \%input, $CLIENT_LOST_IT ) if waits_for_lost_input( $request, \%input );
        answer_write( \%input, 'open' ) if $input{caller} && ( $is_drained || now() >= $input{answer_by} );

        # A task that has left some of its input unread does not wait for more.
        $input{seen} = now() if $input{caller} || -e $request->{reader};
        next                 if !$is_drained   || now() < $input{seen} + $request->{grace};
        last                 if $request->{kind} eq 'keyboard' && !$input{received};
        return cut_off( $request, \%input, $CLIENT_GONE ) if waits_for_input( $request, $inlet, $input{received} > 0 );
    }
    answer_write( \%input, 'closed' );
    return;
}

# Returns whether the pipe still has a reader, and whether a connection waits. A pipe without readers
# has an error, which select shows as readable.
sub await_feeding {
    my ( $input, $listener ) = @_;
    my ( $read,  $write )    = ( q{}, q{} );
    my $pipe = fileno $input->{inlet};
    vec( $read, $_, 1 ) = 1 for $pipe, fileno $listener;
    vec( $write, $pipe, 1 ) = 1 if length $input->{pending};
    my $looks = !length $input->{pending} && ( $input->{caller} || $input->{next} eq 'end' );
    $input->{look} = $looks ? 1.5 * $input->{look} || $FIRST_LOOK_SECONDS : 0;
    $input->{look} = $LAST_LOOK_SECONDS if $input->{look} > $LAST_LOOK_SECONDS;
    return 1, 0 if select( $read, $write, undef, $input->{look} || 1 ) <= 0;
    return !vec( $read, $pipe, 1 ), vec( $read, fileno $listener, 1 );
}

# Takes those bytes of a write that come next in the input. A write that is cut short is dropped.
sub take_write {
    my ( $input, $listener ) = @_;
    accept my $caller, $listener or return;
    my ( $offset, $length, $next ) = ( readline($caller) // q{} ) =~ /\A(\d+)[ ](\d+)[ ](\w+)\n/x or return;
    my $bytes = q{};
    return if ( read( $caller, $bytes, $length ) // 0 ) != $length;
    answer_write( $input, 'open' );
    @{$input}{qw(caller answer_by seen look)} = ( $caller, now() + $REPLY_SECONDS, now(), 0 );
    return if $input->{next} ne 'more';
    my $known = $input->{received} - $offset;

    if ( $known >= 0 && $known < $length && length( $input->{pending} ) + $length <= $MAX_PENDING_BYTES ) {
        $input->{pending} .= substr $bytes, $known;
        $input->{received} = $offset + $length;
    }
    $input->{next} = $next if $next eq 'lost' || $input->{received} == $offset + $length;
    return;
}

# Returns whether the task has read all that has come.
sub fill_pipe {
    my ($input) = @_;
    if ( length $input->{pending} ) {
        substr $input->{pending}, 0, syswrite( $input->{inlet}, $input->{pending} ) // 0, q{};
    }
    return !unread_bytes($input);
}

sub answer_write {
    my ( $input, $state ) = @_;
    my $caller = delete $input->{caller} or return;
    syswrite $caller, sprintf "%d %d %s\n", $input->{received}, $input->{received} - unread_bytes($input), $state;
    close $caller;
    return;
}

sub unread_bytes {
    my ($input) = @_;
    my $in_pipe = pack 'i', 0;
    ioctl $input->{inlet}, $FIONREAD, $in_pipe or die "cannot measure a pipe: $!\n";
    return length( $input->{pending} ) + unpack 'i', $in_pipe;
}

sub waits_for_lost_input {
    my ( $request, $input ) = @_;
    return $input->{next} eq 'lost' && !unread_bytes($input) && waits_for_input( $request, $input->{inlet}, 1 );
}

# Whether a thread of the task waits for its input. Where the system does not tell, the answer is $guess.
sub waits_for_input {
    my ( $request, $inlet, $guess ) = @_;
    my $pipe = readlink '/proc/self/fd/' . fileno $inlet or return $guess;
    my ($procs) = map { s{[^/]+\z}{cgroup.procs}xr } @{ $request->{attach} };
    for my $pid ( $procs ? split q{ }, text_of($procs) : numbers_in('/proc') ) {
        next if $pid == $$ || $pid == getppid;
        my %inputs = inputs_of( $pid, $pipe ) or next;
        return 1 if grep { sleeps_on( "/proc/$pid/task/$_", \%inputs ) // $guess } numbers_in("/proc/$pid/task");
    }
    return 0;
}

# The kind of each descriptor of a process that is the pipe, or an epoll that watches it.
sub inputs_of {
    my ( $pid, $pipe ) = @_;
    my %target = map { $_ => readlink("/proc/$pid/fd/$_") // q{} } numbers_in("/proc/$pid/fd");
    my %inputs = map { $_ => 'pipe' } grep { $target{$_} eq $pipe } keys %target or return;
    for my $epoll ( grep { $target{$_} =~ /\Aanon_inode:.eventpoll/x } keys %target ) {
        $inputs{$epoll} = 'epoll' if grep { $inputs{$_} } text_of("/proc/$pid/fdinfo/$epoll") =~ /^tfd:\s*(\d+)/gmx;
    }
    return %inputs;
}

# Whether a thread sleeps on one of these descriptors, or undef if that cannot be told.
sub sleeps_on {
    my ( $thread, $inputs ) = @_;
    my ( $number, @arguments ) = split q{ }, %WAIT_OF_CALL ? text_of("$thread/syscall") : q{};
    if ( !defined $number ) {
        my $place = text_of("$thread/wchan");
        return scalar grep { $_ eq 'epoll' } values %{$inputs} if $place =~ /ep_poll|epoll/x;
        return $place && $place !~ /pipe_(?:read|wait)|poll|select/x ? 0 : undef;
    }
    my $wait = $WAIT_OF_CALL{$number} or return 0;
    no warnings 'portable';    ## no critic (ProhibitNoWarnings)
    my ( $one, $two ) = map { hex } @arguments;
    return exists $inputs->{$one} if $wait eq 'descriptor';
    if ( $wait eq 'select' ) {
        my $bits = memory_of( $thread, $two, $two && ( $one + 7 ) >> 3 ) // return;
        return scalar grep { $_ < $one && vec $bits, $_, 1 } keys %{$inputs};
    }
    my $polled = memory_of( $thread, $one, 8 * $two ) // return;
    return scalar grep { $inputs->{ unpack 'i', $_ } && unpack( 'x4 s', $_ ) & $POLL_READS } unpack '(a8)*', $polled;
}

# The descriptors of a poll or a select are only in the caller's memory.
sub memory_of {
    my ( $thread, $address, $length ) = @_;
    return q{} if !$length;
    return     if $length > $MAX_POLL_BYTES;
    open my $memory, '<:raw', "$thread/mem" or return;
    my $bytes = q{};
    sysread $memory, $bytes, $length if sysseek $memory, $address, 0;
    close $memory;
    return length $bytes == $length ? $bytes : undef;
}

sub numbers_in {
    my ($path) = @_;
    opendir my $folder, $path or return;
    return grep { /\A\d+\z/x } readdir $folder;
}

# Stops the task, and keeps its pipe open until the last process that could read it has ended.
sub cut_off {
    my ( $request, $input, $why ) = @_;
    note( cutoff => $why ) if running_task($request);
    answer_write( $input, 'closed' );
    stop_task( $request, 'TERM' );
    1 while -e $request->{status} && !readable( 1, $input->{inlet} );
    return;
}

sub note_client_gone {
    return note( cutoff => $CLIENT_GONE );
}

sub stop_task {
    my ( $request, $signal ) = @_;
    kill $signal => map { -$_ } running_task($request);
    my $deadline = now() + $STOP_SECONDS;
    readable($LAST_LOOK_SECONDS) while running_task($request) && now() < $deadline;
    kill KILL => map { ( -$_, $_ ) } running_task($request);
    return;
}

# The task's pid, as long as its supervisor has not seen it end. After that, the pid may be another's.
sub running_task {
    my ($request) = @_;
    my %noted = text_of( $request->{status} ) =~ /^(\w+)[ ](\d+)$/gmx;
    return if defined $noted{exit} || getppid != $noted{supervisor};
    return $noted{process} // ();
}

1;
