"""The test classes of the named splits of UCF101 and HMDB51."""

CLASS_COUNTS = {"ucf101": 101, "hmdb51": 51}
DESCRIPTIONS = {
    "ghosh": "our reconstruction: the paper's own split is unpublished",
    "truze": "Gowda et al.",
}
TEST_CLASSES = {
    "ghosh": {
        "ucf101": """
            ApplyEyeMakeup ApplyLipstick BalanceBeam Billiards BlowDryHair FieldHockeyPenalty
            FrontCrawl Hammering HandstandPushups HandstandWalking JumpingJack Mixing Nunchucks
            ParallelBars PlayingDaf PlayingDhol PlayingSitar PlayingTabla PommelHorse StillRings
            TableTennisShot UnevenBars YoYo""",
        "hmdb51": "chew fall_floor handstand hit pick pour shoot_gun sit smile stand turn wave",
    },
    "truze": {
        "ucf101": """
            ApplyLipstick BalanceBeam Billiards BlowDryHair Fencing FieldHockeyPenalty FrontCrawl
            Hammering HandstandPushups HandstandWalking HorseRace IceDancing JumpingJack
            MilitaryParade Mixing Nunchucks ParallelBars PizzaTossing PlayingDaf PlayingDhol
            PlayingSitar PlayingTabla PommelHorse Rafting Rowing StillRings SumoWrestling
            TableTennisShot UnevenBars WallPushups YoYo""",
        "hmdb51": """
            chew climb_stairs draw_sword fall_floor fencing flic_flac handstand hit jump kick pick
            pour run shoot_gun sit smile stand sword_exercise talk turn walk wave""",
    },
}
