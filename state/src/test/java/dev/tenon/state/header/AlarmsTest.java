package dev.tenon.state.header;

import static org.assertj.core.api.Assertions.assertThat;

import dev.tenon.core.time.Times;
import dev.tenon.state.header.Alarms.Alarm;
import dev.tenon.state.header.Alarms.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class AlarmsTest {
    private static final long SECOND = 1_000_000;
    private static final long MINUTE = 60 * SECOND;
    private static final Plan SLEEP = new Plan(false, null);
    private static final Plan STAY_UP = new Plan(true, null);
    private static final Plan TRIAL = new Plan(true, Alarms.SHORTEST);

    private final Header header = new Header();
    private long now = 1_000_000 * MINUTE;

    @Test
    void withNothingDueNothingRunsAndWithSomethingDueSoonThePodStays() {
        assertThat(alarms().plan(Times.END, false)).isEqualTo(SLEEP);
        assertThat(planIn(1)).isEqualTo(STAY_UP);
        assertThat(alarms().plan(now, true)).isEqualTo(TRIAL);
    }

    @Test
    void thePodStaysUpUntilAnAlarmHasComeBackOnTime() {
        assertThat(planIn(60)).isEqualTo(TRIAL);
        Alarm trial = send(2);
        assertThat(planIn(60)).isEqualTo(STAY_UP);
        now += 2 * MINUTE;
        alarms().rang(trial);
        assertThat(DowntimeCredit.missedNothingUpTo(header)).isEqualTo(now);
        assertThat(planIn(58)).isEqualTo(new Plan(false, Duration.ofMinutes(32)));
    }

    @Test
    void theLongestAlarmsThatDoNotPassTheDueTimeLeadUpToIt() {
        trust();
        long due = now + 173 * MINUTE;
        List<Long> delays = new ArrayList<>();
        for (Plan plan = alarms().plan(due, false); !plan.staysUp(); plan = alarms().plan(due, false)) {
            delays.add(plan.alarm().toMinutes());
            Alarm alarm = send(plan.alarm().toMinutes());
            assertThat(alarms().plan(due, false)).isEqualTo(SLEEP);
            now += Times.micros(alarm.delay());
            alarms().rang(alarm);
        }
        assertThat(delays).containsExactly(128L, 32L, 8L, 2L, 2L);
    }

    @Test
    void somethingThatFallsDueEarlierGetsAShorterAlarmAndTheLongOneStillCounts() {
        trust();
        send(128);
        assertThat(planIn(9)).isEqualTo(new Plan(false, Duration.ofMinutes(8)));
        Alarm shorter = send(8);
        now += 8 * MINUTE;
        alarms().rang(shorter);
        assertThat(planIn(500)).isEqualTo(SLEEP);
    }

    @Test
    void anAlarmIsNotReliedOnBeforeTheBrokerHasAcceptedIt() {
        trust();
        alarms().begin(Duration.ofMinutes(8));
        assertThat(planIn(9)).isEqualTo(STAY_UP);
        assertThat(alarms().begin(Duration.ofMinutes(8))).isEmpty();
        now += 2 * MINUTE;
        assertThat(planIn(9)).isEqualTo(TRIAL);
    }

    @Test
    void anAlarmThatIsEarlyLateOrUnknownProvesNothing() {
        Alarm alarm = send(2);
        now += MINUTE;
        alarms().rang(alarm);
        now += MINUTE;
        alarms().rang(new Alarm(alarm.delay(), alarm.sentAtMicros() + 1));
        now += MINUTE + 1;
        alarms().rang(alarm);
        assertThat(alarms().areTrusted()).isFalse();
        assertThat(DowntimeCredit.missedNothingUpTo(header)).isEqualTo(Times.BEGINNING);
    }

    @Test
    void aLostAlarmEndsTheTrust() {
        trust();
        send(32);
        now += 600 * MINUTE;
        assertThat(planIn(60)).isEqualTo(TRIAL);
    }

    @Test
    void aBrokerThatTakesNoAlarmIsTriedAboutOnceAnHour() {
        int tries = 0;
        for (long end = now + 1440 * MINUTE; now < end; now += 10 * SECOND) {
            Plan plan = planIn(60);
            assertThat(plan.staysUp()).isTrue();
            if (plan.alarm() != null) {
                tries++;
                alarms().sent(alarms().begin(plan.alarm()).orElseThrow(), false);
            }
        }
        assertThat(tries).isEqualTo(30);
    }

    private void trust() {
        Alarm trial = send(2);
        now += 2 * MINUTE;
        alarms().rang(trial);
    }

    private Alarm send(long minutes) {
        Alarm alarm = alarms().begin(Duration.ofMinutes(minutes)).orElseThrow();
        alarms().sent(alarm, true);
        return alarm;
    }

    private Plan planIn(long minutes) {
        return alarms().plan(now + minutes * MINUTE, false);
    }

    private Alarms alarms() {
        return new Alarms(header, now);
    }
}
